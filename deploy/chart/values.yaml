# Build the image from the Dockerfile, and push it where your nodes can pull it.
image:
  repository: belay
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent

# Variables for every sidecar. They win over a namespace's ConfigMap.
settings:
  BELAY_LOG_SIZE: 32MiB

# Lets agents get their tokens from GKE's metadata server.
gkeWorkloadIdentity: false

# What an agent finds in the variables that its pod's annotation belay/secrets names. The values are in the
# namespace's Secret belay-secrets. Any other NAME gets belay-placeholder-for-NAME-0.
placeholders:
  GITHUB_TOKEN: ghp_belayPlaceholderGithubToken000000000
  GH_TOKEN: ghp_belayPlaceholderGhToken0000000000000
  OPENAI_API_KEY: sk-proj-belayPlaceholderOpenai00000000000000000000000000
  ANTHROPIC_API_KEY: sk-ant-api03-belayPlaceholderAnthropic0000000000000000000000000000000000000000000000000000000000000000000000
  GEMINI_API_KEY: AIzabelayPlaceholderGemini0000000000000
  SLACK_BOT_TOKEN: xoxb-0-0-belayPlaceholderSlack000
  AWS_ACCESS_KEY_ID: AKIABELAYPLACEHOLDER
  AWS_SECRET_ACCESS_KEY: belayPlaceholderAwsSecretAccessKey000000

# The memory limit becomes BELAY_MEMORY. It must be at least 48Mi + 4 x BELAY_MAX_BODY.
resources:
  requests: {cpu: 10m, memory: 32Mi}
  limits: {cpu: "1", memory: 256Mi}

injection:
  # Add the sidecar to labelled pods. It takes the MutatingAdmissionPolicy API.
  enabled: true
  # Refuse a labelled pod that lacks the sidecar, or whose agent could go around it.
  validate: true
  # Containers that are neither changed nor checked, such as those of a mesh.
  trustedContainers: [istio-init, istio-validation, istio-proxy, linkerd-init, linkerd-network-validator, linkerd-proxy]

# For "helm template --show-only templates/patch.yaml": a patch that writes the sidecar into a workload.
patch:
  name: ""
  kind: Deployment
  containers: [] # the names of the agent's containers
  initContainers: []
  mode: redirect # or explicit
  secrets: [] # the variables that get placeholders

# Both take the Prometheus Operator.
monitoring:
  enabled: false
  interval: 60s
  labels: {}

# One inbox for every team, with sign-in. Route your ingress to the Service belay-console.
console:
  enabled: false
  replicas: 2
  url: "" # where people reach it, such as https://belay.corp.example
  # A Secret with BELAY_STORE_URL, and any BELAY_OIDC_CLIENT_SECRET and Slack secrets.
  secret: belay-console
  settings: {} # such as BELAY_OIDC_ISSUER and BELAY_OIDC_CLIENT_ID
  access: {} # such as {admins: [platform], teams: {claims: {approvers: [claims-leads]}}}
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}

sinks:
  # Each of these test namespaces gets a Service called belay-sinks.
  namespaces: []
  # A key of the ConfigMap belay-files there, with the records to look for.
  canaries: ""
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 256Mi}

# Runs the judge, and sets BELAY_JUDGE_URL and BELAY_JUDGE_MODEL in every sidecar.
ollama:
  enabled: false
  image: docker.io/ollama/ollama:0.35.1
  model: clef
  storage: 40Gi
  storageClassName: ""
  resources:
    requests: {cpu: "2", memory: 8Gi}
    limits: {nvidia.com/gpu: 1}
  nodeSelector: {}
  tolerations: []

# A Job that runs "belay gate" on each install and upgrade.
gate:
  enabled: false
  # An image with belay on its PATH, your agent and your suite. By default belay's own, for the built-in suite.
  image: ""
  args: [] # such as [/suite, --network, host]
  # A ConfigMap with the candidate's BELAY_ variables.
  candidate: ""
  # A Secret with more variables, such as a model key.
  secret: ""
  # A PersistentVolumeClaim that keeps the scorecard's files.
  claimName: ""
  # The default profile forbids the namespaces in which the gate isolates your own agent.
  seccompProfile: {type: RuntimeDefault}
  resources:
    requests: {cpu: 500m, memory: 256Mi}
    limits: {memory: 1Gi}
