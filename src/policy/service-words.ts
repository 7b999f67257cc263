// The words beside a verb: those that show a command to be harmless, and the nouns that say what it acts on.
import { isAmong, words } from "../shell/tables.ts";
import { kindOfVerb } from "./service-verbs.ts";

/** What is asked for by its name alone, as in `anyctl osd tree`. */
const REPORTS = `log logs journal history events stats statistics metric metrics usage size du df top ps health ping
  version whoami who tree topology ring map graph report summary detail details state role overview progress lag trace
  dump export save download fetch retrieve display pull read cat head peek consume subscribe sub listen monitor follow
  scan grep lookup resolve locate match exists has is can which where last latest current next plan dryrun compare
  analyze audit diagnose doctor debug digest hash checksum output stdout schema spec meta metadata config members wait
  open browse console shell connect login docs benchmark bench perf`;
/** These report when a word starts or ends with them, as `listnodes` and `tpstats` do. */
const REPORTS_IN_WORD = words("list get show dump stat stats status state info history check log");
/** These hold such a word by chance. */
const NO_REPORTS = "blacklist denylist blocklist whitelist allowlist delist enlist logoff reinstate retarget uncheck";
/** A service's tool often also helps to develop for the service, and to send it work. */
const PROJECT_WORK = `build compile bundle fmt format render template convert serve server dev start standalone ui
  install setup prepare codegen typegen extract translate sourcemaps doc pack package send produce write submit request
  trigger comment`;

export const isReport = (word: string): boolean =>
  kindOfVerb(word) === "looks" ||
  isAmong(word, REPORTS) ||
  (!isAmong(word, NO_REPORTS) && REPORTS_IN_WORD.some((part) => word.startsWith(part) || word.endsWith(part)));

export const isProjectWork = (word: string): boolean => isAmong(word, PROJECT_WORK);

/** What services keep. */
const SERVICE_THINGS = `db database table index indices queue topic stream bucket cluster node member user volume pool
  zone snapshot backup job pipeline workflow tenant site server service vm repo account application instance region
  replica partition subscription collection policy role acl secret certificate host domain record consumer`;
/** What tools keep for the project or for themselves. */
const PROJECT_THINGS = `cache build dist out output dep dependency dependencies package pkg plugin module toolchain env
  venv config label tag hook coverage cookie browser tab import view optimize asset`;

/** In the singular or the plural. */
const isAmongNouns = (word: string, nouns: string): boolean =>
  isAmong(word, nouns) || (word.endsWith("s") && isAmong(word.slice(0, -1), nouns));

export const isServiceThing = (word: string): boolean => isAmongNouns(word, SERVICE_THINGS);

export const isProjectThing = (word: string): boolean => isAmongNouns(word, PROJECT_THINGS);
