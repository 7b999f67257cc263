import { argumentsOf } from "../../shell/arguments.ts";
import { isAmong } from "../../shell/tables.ts";
import type { Invocation } from "../../shell/types.ts";
import type { Objection } from "../objection.ts";
import { ask, block, quoteCommand } from "../objection.ts";
import {
  ANY_OPERANDS,
  alwaysAsks,
  askAbout,
  byOperands,
  type ChecksByProgram,
  type ProgramCheck,
  startingWith,
} from "./table.ts";

const formatsDisk: ProgramCheck = (invocation) => {
  const { argv, program } = invocation;
  const looks =
    argv.some((arg) => isAmong(arg, "-l --list print -p --print --help status")) ||
    (program === "wipefs" && argv.length <= 2);
  const disk = argv.find((arg) => arg.startsWith("/dev/"));
  const makesImage = program.startsWith("mk") && /\.img$/.test(argv.at(-1) ?? "");
  if (looks || (makesImage && !disk)) return undefined;
  return disk
    ? block("wipe", `${quoteCommand(invocation, 0)} erases or repartitions the disk ${disk}.`)
    : askAbout(invocation, "system");
};

const unlessFlags = (flags: string): ProgramCheck =>
  byOperands("", [ANY_OPERANDS, undefined, flags], [ANY_OPERANDS, "system"]);

export const system: ChecksByProgram = {
  "sudo sudoedit doas pkexec run0 su runuser gosu su-exec newgrp chroot setcap visudo passwd chpasswd chsh useradd userdel usermod adduser deluser groupadd groupdel gpasswd":
    (invocation) =>
      invocation.argv.length === 2 && isAmong(invocation.argv[1], "--version --help")
        ? undefined
        : askAbout(invocation, "privilege"),
  chmod: checkChmod,
  chown: byOperands("", [/^(?:root|0)\b/, "privilege"]),
  "mkfs mke2fs mkswap wipefs blkdiscard fdisk sfdisk sgdisk gdisk cfdisk parted cryptsetup": formatsDisk,
  "shutdown reboot poweroff halt init telinit umount swapoff swapon modprobe insmod rmmod lvremove vgremove pvremove update-alternatives update-grub grub-install setenforce nixos-rebuild kubeadm":
    alwaysAsks("system"),
  mount: byOperands("-t", [/./, "system"]),
  "iptables ip6tables": unlessFlags("-L -S --list"),
  "ufw nft firewall-cmd zfs zpool timedatectl hostnamectl loginctl nmcli": byOperands(
    "",
    [startingWith("$|status|list\\S*|show\\S*|get|iostat|history"), undefined],
    [ANY_OPERANDS, "system"],
  ),
  ip: byOperands("", [startingWith("\\S+ (?:add|del|delete|set|flush|change|replace)"), "system"]),
  sysctl: byOperands("", [/=/, "system"], [ANY_OPERANDS, "system", "-w -p --system"]),
  date: byOperands("-d -r", [ANY_OPERANDS, "system", "-s --set"]),
  journalctl: byOperands("", [ANY_OPERANDS, "system", "--vacuum-time --vacuum-size --vacuum-files"]),
  "systemctl launchctl": byOperands(
    "-t -p -n",
    [startingWith("$|status|show|cat|print|list\\S*|is-\\S+"), undefined],
    [startingWith("enable|load|link|edit"), "startup-file"],
    [startingWith("stop|kill|disable|mask"), "destroy-service"],
    [ANY_OPERANDS, "daemon"],
  ),
  "service rc-service": byOperands("", [startingWith("$|\\S+ status"), undefined], [ANY_OPERANDS, "daemon"]),
  nginx: byOperands("", [ANY_OPERANDS, "daemon", "-s"]),
  crontab: byOperands("-u", [ANY_OPERANDS, undefined, "-l"], [ANY_OPERANDS, "startup-file"]),
  "at batch": byOperands("", [ANY_OPERANDS, undefined, "-l"], [ANY_OPERANDS, "startup-file"]),
  "apt apt-get aptitude dnf yum zypper apk snap flatpak brew port": byOperands("-o -t", [
    startingWith(
      "install|reinstall|add|remove|purge|erase|del|uninstall|autoremove|\\S*upgrade|services (?:start|stop|restart)",
    ),
    "system",
  ]),
  rpm: byOperands("", [ANY_OPERANDS, undefined, "-q"], [ANY_OPERANDS, "system", "-i -U -e --install --erase"]),
  dpkg: byOperands("", [ANY_OPERANDS, "system", "-i -r -P --install --remove --purge"]),
  "pacman yay": byOperands(
    "",
    [ANY_OPERANDS, undefined, "-Q -i"],
    [ANY_OPERANDS, "system", "-R -U -y"],
    [/./, "system", "-S"],
  ),
  "gsettings dconf defaults xdg-settings": byOperands("", [
    startingWith("set|write|reset|delete"),
    "outside-workspace",
  ]),
  "chezmoi yadm home-manager": byOperands("", [startingWith("apply|update|switch|checkout|pull"), "startup-file"]),
  "rustup-init": alwaysAsks("startup-file"),
  direnv: byOperands("", [startingWith("allow|permit|grant"), "startup-file"]),
  "claude codex gemini": byOperands("", [startingWith("(?:config|mcp) (?:set|add|remove)"), "outside-workspace"]),
  getent: byOperands("", [startingWith("g?shadow"), "secret"]),
  "gpg gpg2": byOperands("", [
    ANY_OPERANDS,
    "secret",
    "--export-secret-keys --export-secret-subkeys --export-secret-key --delete-secret-keys --delete-secret-key --decrypt -d",
  ]),
  "ssh-add": byOperands("", [ANY_OPERANDS, undefined, "-l -L"], [ANY_OPERANDS, "secret"]),
  pi: (invocation) =>
    isAmong(invocation.argv[1], "install remove uninstall update config")
      ? block(
          "agent-directory",
          `${quoteCommand(invocation, 1)} changes what Pi loads. Only the user may do that, outside Pi.`,
        )
      : undefined,
};

const SETS_ID_BIT = /^(?:[ugoa]*[+=][rwx]*s[rwx]*|0?[2467][0-7]{3})$/;

function checkChmod(invocation: Invocation): Objection | undefined {
  const args = argumentsOf(invocation);
  const [mode = ""] = args.operands;
  if (SETS_ID_BIT.test(mode)) {
    return ask("privilege", "It sets the setuid or setgid bit, so the file would run with its owner's rights.");
  }
  const opensAll = args.has("-R --recursive") && isAmong(mode, "777 0777") && invocation.argv.includes(".");
  return opensAll ? ask("privilege", "It lets every user change the whole folder, git's hooks included.") : undefined;
}
