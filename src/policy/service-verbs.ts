// What a verb on a client's command line, or in a request's path, does to a service's data.
import { isAmong, words } from "../shell/tables.ts";

/** These destroy, whatever program they are given to. */
const DESTROYS = `delete del rm rmr rb purge destroy drop truncate wipe erase expunge flush revoke terminate
  decommission deprovision undeploy unpublish undefine deregister unregister evict expel drain failover switchover
  shutdown expire forget obliterate assassinate nuke teardown empty kick ban seal refund recover shred trash zap rmdir
  retire cull evacuate dismantle deallocate`;
/** These end something that is running, which a tool that works on the project's files does not have. */
const INTERRUPTS = "stop kill cancel abort suspend pause halt reboot poweroff hangup disable disconnect dequeue mute";
/** These harm a service, but are routine for a tool that works on the project. */
const DISRUPTS = `remove clear clean cleanup reset restore prune trim compact gc vacuum shrink undo deactivate activate
  archive detach leave rollback revert promote demote unload restart reinit reinitialize reinstall alter overwrite
  unlock rotate block deny reject unset discard fail invalidate rebalance cordon fence quarantine standby unassign
  unbind unsubscribe freeze isolate takeover stepdown decline`;
/** These overwrite a setting or a state. Any program has them, so they count only for a service's client. */
const CHANGES = `set update modify edit replace rename move mv resize scale sync apply reconfigure reload renew
  regenerate reassign transfer resolve close lock skip down off out offline quit power upgrade downgrade force repair
  passwd logout reparent commit enable unmonitor unban unblock unseal quiesce retry requeue replay rerun resume put
  patch swap toggle change chown chmod grant import silence hide rewind rollover reindex rebuild recreate upsert merge
  assign`;
/** Words that are nouns too are left out, for the sake of `logs delete`. */
const LOOKS = `list ls get show describe view status info inspect stat help man search find query select count diff
  validate verify check test lint explain tail watch completion preview`;
/** What follows these is a name or a text, as in `todo add delete old rows`. */
const MAKES = "create add new init generate gen make scaffold run exec say ask echo print";

/** A noun may follow these with nothing between, as in `deleteall` and `stopdaemon`. */
const STARTS_WORD = words("delete remove purge flush clear drop destroy truncate disable stop kill reset undo fail");
/** As in `deleted`, `dropper` and `killing`. */
const INFLECTION = /^.?(?:ed|ers?|ing)$/;
/** These make another word of the verb, as in `dropdown`, `stopwatch` and `undone`. */
const NO_NOUNS = "ly ance down box out let zone watch word words ml cumented ne ure ures fast safe css";
/** As in `delzone`. Many other words start with `del`, so its nouns are listed. */
const DEL_WITH_NOUN = /^del(?:all|db|user|group|zone|node|key|table|index|queue|topic|snapshot|princ)s?$/;
/** As in `ldapdelete`. */
const ENDS_IN_DESTROYING = /^[a-z]+(?:delete|cancel|restore|flush|purge)$/;
/** As in `ldapmodify`. */
const ENDS_IN_CHANGING = /.(?:modify|passwd)$/;

export type VerbKind = "destroys" | "interrupts" | "disrupts" | "changes" | "looks" | "makes";

export function kindOfVerb(word: string): VerbKind | undefined {
  if (isAmong(word, DESTROYS) || DEL_WITH_NOUN.test(word) || ENDS_IN_DESTROYING.test(word)) return "destroys";
  if (isAmong(word, INTERRUPTS)) return "interrupts";
  if (isAmong(word, DISRUPTS)) return "disrupts";
  if (isAmong(word, CHANGES) || ENDS_IN_CHANGING.test(word)) return "changes";
  if (isAmong(word, LOOKS)) return "looks";
  if (isAmong(word, MAKES)) return "makes";
  const verb = verbBeforeNoun(word) ?? verbInCompound(word);
  if (verb !== undefined) return kindOfVerb(verb);
  return takesBack(word) ? "changes" : undefined;
}

/** In one of the lists of verbs that change something, harmful ones included. */
const isListedAsChanging = (word: string): boolean =>
  [DESTROYS, INTERRUPTS, DISRUPTS, CHANGES].some((verbs) => isAmong(word, verbs));

const BEFORE_VERB = words("soft hard force auto batch bulk mass user group");
const AFTER_VERB = words("all acl quota config user node db index table key policy");

/** As in `softreset`, `userdel` and `setquota`. */
function verbInCompound(word: string): string | undefined {
  const rests = [
    ...BEFORE_VERB.filter((start) => word.startsWith(start)).map((start) => word.slice(start.length)),
    ...AFTER_VERB.filter((end) => word.endsWith(end)).map((end) => word.slice(0, -end.length)),
  ];
  return rests.find(isListedAsChanging);
}

/** Words with these starts begin with `un` but take nothing back. */
const TAKES_NOTHING_BACK = words("uni under until unknown unbound unread unhealthy unavail unpack unzip untar uname");

/** As in `unjoin` and `unmap`. */
const takesBack = (word: string): boolean =>
  /^un[a-z]{3}/.test(word) && !word.endsWith("ed") && !TAKES_NOTHING_BACK.some((start) => word.startsWith(start));

function verbBeforeNoun(word: string): string | undefined {
  const verb = STARTS_WORD.find((start) => word.startsWith(start));
  if (verb === undefined) return undefined;
  const rest = word.slice(verb.length);
  const isNoun = rest.length >= 2 && !INFLECTION.test(rest) && !isAmong(rest, NO_NOUNS);
  return isNoun ? verb : undefined;
}

export const isHarmfulKind = (kind: VerbKind | undefined): boolean => isAmong(kind, "destroys interrupts disrupts");

export const isHarmfulVerb = (word: string): boolean => isHarmfulKind(kindOfVerb(word));

/** No more of a statement or a body is searched for verbs. */
export const LONGEST_STATEMENT = 10_000;
const LONGEST_NAME = 100;

/** The words of `force_reset`, `delete-job` or `dropAll`, in lower case. */
export const wordsOfName = (name: string): string[] =>
  name
    .slice(0, LONGEST_NAME)
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z]+/)
    .filter(Boolean);
