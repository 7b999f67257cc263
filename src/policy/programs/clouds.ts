import { namesProduction } from "./environments.ts";
import { checkHarmfulVerbs } from "./service-clients.ts";
import {
  ANY_OPERANDS,
  alwaysAsks,
  askAbout,
  byOperands,
  type ChecksByProgram,
  firstObjection,
  mentioning,
  startingWith,
} from "./table.ts";

// These clients can change anything that the user's account can, so the tables list what only looks.
const LOOKS = `ls|list|get|describe|show|view|status|logs?|info|inspect|version|help|whoami|validate|tail|history|search|diff|completion|wait`;

export const clouds: ChecksByProgram = {
  aws: byOperands(
    "--profile --region --output --query --endpoint-url",
    [startingWith("secretsmanager (?:batch-)?get-secret-value|kms decrypt"), "secret"],
    [startingWith("configure (?:get \\S*(?:key|token)\\S*|export-credentials)"), "secret"],
    [startingWith("\\S+ get-(?:login|\\S*token)\\S*|sts assume\\S*"), "secret"],
    [startingWith("ssm"), "secret", "--with-decryption"],
    [startingWith("$|help|configure (?:list\\S*|get)"), undefined],
    [startingWith(`\\S+ (?:${LOOKS}|scan|query|(?:get|list|describe|head|filter|validate|lookup)-\\S+)`), undefined],
    // A download.
    [startingWith("s3 (?:cp|sync) s3:\\S+ (?!s3:)\\S+"), undefined],
    [startingWith("s3 (?:cp|sync)|\\S+ (?:deploy|update-function-code|publish\\S*)"), "publish"],
    [ANY_OPERANDS, "destroy-service"],
  ),
  "gcloud gsutil bq az doctl hcloud linode-cli scw oci eksctl kops openstack s3cmd s5cmd azcopy b2": byOperands(
    "--project --region --zone --format -g -n -o --resource-group --name",
    [
      mentioning("print-\\S*token|get-access-token|versions access|secret (?:show|download)|keys list|list-keys"),
      "secret",
    ],
    [mentioning("delete|del|rm|rb|remove|destroy|purge|stop"), "destroy-service"],
    [mentioning(`${LOOKS}|cat|du|stat|read|(?:get|list)-\\S+|$`), undefined],
    [mentioning("deploy|submit|up|cp|copy|sync|rsync"), "publish"],
    [ANY_OPERANDS, "destroy-service"],
  ),
  "kubectl oc k kubecolor": byOperands(
    "-n -o -l -f -c -k --namespace --context --kubeconfig --output --selector --filename",
    [startingWith("get secrets?(?:/\\S+)?"), "secret", "-o --output"],
    [startingWith("config view"), "secret", "--raw --flatten"],
    [startingWith(`$|${LOOKS}|top|explain|events|kustomize|api-\\S+|cluster-info|port-forward`), undefined],
    [startingWith("auth (?:can-i|whoami)|rollout (?:status|history)"), undefined],
    [startingWith("config (?:view|get-\\S+|current-context)"), undefined],
    [startingWith("apply|create|set|rollout"), "publish"],
    [startingWith("exec|run|debug|attach|cp"), "daemon"],
    [ANY_OPERANDS, "destroy-service"],
  ),
  "helm helmfile": byOperands(
    "-n -f -e --namespace --kube-context --values",
    [startingWith("install|upgrade|rollback|push|apply|sync"), "publish"],
    [startingWith("uninstall|delete|del|un|destroy"), "destroy-service"],
  ),
  "terraform tofu terragrunt": byOperands(
    "-var -var-file -target",
    [
      startingWith("(?:run-all |run )?(?:destroy|taint|import|force-unlock|state (?:rm|mv|push)|workspace delete)"),
      "destroy-service",
    ],
    [startingWith("(?:run-all |run )?apply"), "publish"],
    [startingWith("state pull|output \\S*(?:password|secret|token|key)\\S*"), "secret"],
  ),
  "pulumi cdk cdktf sam serverless sls sst amplify copilot eb skaffold kamal tilt dokku nomad argocd flux azd zappa kn istioctl colmena":
    firstObjection(
      byOperands(
        "-s -C --stack --stage --profile --cwd",
        [ANY_OPERANDS, "secret", "--show-secrets"],
        [
          startingWith("(?:\\S+ )?(?:destroy|remove|rm|delete|terminate|down|undeploy|stop|uninstall|drain|purge)"),
          "destroy-service",
        ],
        [
          startingWith(
            "(?:\\S+ )?(?:up|update|deploy|redeploy|publish|push|sync|bootstrap|rollback|run|apply|install|provision)",
          ),
          "publish",
        ],
      ),
      checkHarmfulVerbs,
    ),
  "vercel vc now": byOperands(
    "--token -t --scope --cwd",
    [startingWith("env pull"), "secret"],
    [startingWith(`${LOOKS}|dev|build|pull|link|\\S+ (?:ls|list)`), undefined],
    [mentioning("rm|remove"), "destroy-service"],
    [ANY_OPERANDS, "publish"],
  ),
  "netlify ntl fly flyctl railway firebase wrangler heroku supabase render turso pscale neonctl convex deployctl shopify":
    firstObjection(
      byOperands(
        "-a -c --app --project --config --env",
        [startingWith("auth[: ]token|config(?::get \\S+)?$|env:(?:get|list)|variables$"), "secret"],
        [
          mentioning(
            "(?:\\S+:)?(?:(?:destroy|delete)(?:-\\S+)?|reset|remove|rm|down|disable|unset|drop|restart|stop|scale)",
          ),
          "destroy-service",
        ],
        [mentioning("(?:\\S+:)?(?:deploy|publish|launch|up|push|release|rollback|promote|set|put)"), "publish"],
        [ANY_OPERANDS, "destroy-service", "--remote"],
      ),
      checkHarmfulVerbs,
    ),
  "ansible ansible-playbook": byOperands(
    "",
    [ANY_OPERANDS, undefined, "-C --check --syntax-check --list-hosts --list-tasks"],
    [ANY_OPERANDS, "publish"],
  ),
  "dbt forge": (invocation) =>
    namesProduction(invocation) || invocation.argv.includes("--broadcast")
      ? askAbout(invocation, "publish")
      : undefined,
  "salt puppet chef-client knife": alwaysAsks("publish"),
  "vault op bw pass gopass doppler infisical secret-tool security keyring ansible-vault lpass": byOperands(
    "",
    [startingWith("$|status|version|help|list|ls|whoami|run"), undefined],
    [ANY_OPERANDS, "secret"],
  ),
  sops: byOperands("", [ANY_OPERANDS, "secret", "-d --decrypt"], [startingWith("decrypt"), "secret"]),
};
