# An agent under Pod Security "restricted". It gets proxy variables, and can go
# around belay by ignoring them.
apiVersion: v1
kind: Namespace
metadata:
  name: agents-restricted
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: belay
  namespace: agents-restricted
data:
  BELAY_ALLOW_HOSTS: claims.internal.example, api.sendgrid.com
  BELAY_ALLOW_RECIPIENTS: "*@insurer.example"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: claims-agent
  namespace: agents-restricted
spec:
  selector:
    matchLabels: {app: claims-agent}
  template:
    metadata:
      labels:
        app: claims-agent
        belay/inject: explicit
    spec:
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: agent
          image: registry.example/claims-agent:1
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
