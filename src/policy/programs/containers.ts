import { ANY_OPERANDS, alwaysAsks, byOperands, type ChecksByProgram, startingWith } from "./table.ts";

const OPTIONS = "-f -p -H -c --file --project-name --profile --env-file --context --host --project-directory";
const GROUP = "(?:(?:compose|container|image|volume|network|system|builder|buildx|context|stack|service|manifest) )?";

const LOOKS =
  "ps|ls|list|images|logs|inspect|version|info|top|stats|port|diff|history|events|search|config|df|show|help";

export const containers: ChecksByProgram = {
  "docker podman nerdctl docker-compose podman-compose buildah": byOperands(
    OPTIONS,
    [ANY_OPERANDS, "publish", "--push"],
    [startingWith(`${GROUP}(?:push|deploy)`), "publish"],
    [startingWith("login"), "secret"],
    // A build is work for the daemon too, but it sees only its context and leaves nothing running.
    [startingWith(`$|${GROUP}(?:${LOOKS}|build|pull|tag)`), undefined],
    [startingWith(`${GROUP}(?:rm|rmi|remove|prune|down|kill|stop|reset)`), "destroy-service"],
    [ANY_OPERANDS, "daemon"],
  ),
  "kind minikube microk8s k3s k3d vagrant multipass limactl colima lxc incus virsh": byOperands(
    "",
    [startingWith("$|(?:\\S+ )?(?:get|list|ls|status|version|validate|\\S*info|dumpxml|logs|ip)"), undefined],
    [startingWith("(?:\\S+ )?(?:delete|destroy|undefine|purge)"), "destroy-service"],
    [ANY_OPERANDS, "daemon"],
  ),
  "tmux zellij": byOperands(
    "-L -S -f -t",
    [ANY_OPERANDS, undefined, "-V"],
    [startingWith("ls|list-\\S+|has(?:-session)?|capture-pane|show\\S*"), undefined],
    [startingWith("kill\\S*"), "destroy-service"],
    [ANY_OPERANDS, "daemon"],
  ),
  screen: byOperands("", [ANY_OPERANDS, undefined, "-ls -list -v"], [ANY_OPERANDS, "daemon"]),
  "pm2 forever supervisorctl": byOperands(
    "",
    [startingWith("$|ls|list|status|logs|show|describe|jlist|tail"), undefined],
    [ANY_OPERANDS, "daemon"],
  ),
  "systemd-run daemonize start-stop-daemon dbus-send gdbus busctl nsenter machinectl": alwaysAsks("daemon"),
};
