# Read by .ci/run, as root. Makes an account with no password and no privileges for the checks.
# Sets `home` and `as_user`, and leaves on the PATH only what that account can reach.

account=pi-tether-ci
id "$account" >/dev/null 2>&1 || PATH="$PATH:/usr/sbin" useradd --create-home --user-group --shell /bin/bash "$account"
home=$(getent passwd "$account" | cut -d: -f6)
become=(setpriv --reuid="$account" --regid="$account" --init-groups)

environment=("${passed_on[@]}" "HOME=$home" "USER=$account" "LOGNAME=$account" SHELL=/bin/bash)
as_user() { "${become[@]}" env -i "${environment[@]}" "PATH=$PATH" "$@"; }

# In a user namespace, where some privileged tests go, root has no special right to another's files.
as_user chmod 755 "$home"

# A variable, and a file of certificates for it to name. The account gets a copy.
share_certificates() {
  [ -f "$2" ] || return 0
  as_user tee "$home/$1.pem" <"$2" >/dev/null
  environment+=("$1=$home/$1.pem")
}

# The account reaches npm's registry as the caller does, but with a cache of its own and with no token.
for setting in registry proxy https-proxy noproxy; do
  value=$(npm config get "$setting")
  if [ "${value:-null}" != null ]; then environment+=("npm_config_${setting/-/_}=$value"); fi
done
share_certificates npm_config_cafile "$(npm config get cafile)"
share_certificates NODE_EXTRA_CA_CERTS "${NODE_EXTRA_CA_CERTS:-}"

# A toolchain in the caller's home then counts as missing, and is installed where the account can run it.
IFS=: read -ra folders <<<"$PATH"
PATH=$(for folder in "${folders[@]}"; do as_user test ! -x "$folder" || echo "$folder"; done | paste -sd:)
