# Read by .ci/run when root starts it. Makes an account with no password and no privileges for the checks.
# Sets `home`, `as_user` and `as_root`, and leaves on the PATH only what that account can reach.

account=pi-tether-ci
id "$account" >/dev/null 2>&1 || PATH="$PATH:/usr/sbin" useradd --create-home --user-group --shell /bin/bash "$account"
home=$(getent passwd "$account" | cut -d: -f6)
become=(setpriv --reuid="$account" --regid="$account" --init-groups)

# Root's other variables may name places in its home.
environment=("HOME=$home" "USER=$account" "LOGNAME=$account" SHELL=/bin/bash)
for name in $(compgen -e | grep -iE '^(CI|LANG|TERM|NO_COLOR|PI_TETHER_.*|(https?|no)_proxy)$'); do
  environment+=("$name=${!name}")
done

as_user() { "${become[@]}" env -i "${environment[@]}" "PATH=$PATH" "$@"; }
as_root() { env "$@"; }

# A variable, and a file of certificates for it to name. The account gets a copy.
share_certificates() {
  [ -f "$2" ] || return 0
  as_user tee "$home/$1.pem" <"$2" >/dev/null
  environment+=("$1=$home/$1.pem")
}

# The account reaches npm's registry as root does, but with a cache of its own and none of root's tokens.
for setting in registry proxy https-proxy noproxy; do
  value=$(npm config get "$setting")
  if [ "${value:-null}" != null ]; then environment+=("npm_config_${setting/-/_}=$value"); fi
done
share_certificates npm_config_cafile "$(npm config get cafile)"
share_certificates NODE_EXTRA_CA_CERTS "${NODE_EXTRA_CA_CERTS:-}"

# A toolchain in root's home then counts as missing, and is installed where the account can run it.
IFS=: read -ra folders <<<"$PATH"
PATH=$(for folder in "${folders[@]}"; do as_user test ! -x "$folder" || echo "$folder"; done | paste -sd:)
