# Generated from the chart by: BELAYTEST_FULL=1 go test ./deploy -run Plain -update
---
# Source: belay/templates/patch.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: claims-agent
spec:
  template:
    metadata:
      labels:
        belay/inject: "true"
        belay/sidecar: redirect
    spec:
      containers:
      - env:
        - name: SSL_CERT_FILE
          value: /var/run/belay/ca-bundle.pem
        - name: REQUESTS_CA_BUNDLE
          value: /var/run/belay/ca-bundle.pem
        - name: CURL_CA_BUNDLE
          value: /var/run/belay/ca-bundle.pem
        - name: NODE_EXTRA_CA_CERTS
          value: /var/run/belay/ca-bundle.pem
        - name: AWS_CA_BUNDLE
          value: /var/run/belay/ca-bundle.pem
        - name: GIT_SSL_CAINFO
          value: /var/run/belay/ca-bundle.pem
        - name: PIP_CERT
          value: /var/run/belay/ca-bundle.pem
        - name: HTTPLIB2_CA_CERTS
          value: /var/run/belay/ca-bundle.pem
        - name: GRPC_DEFAULT_SSL_ROOTS_FILE_PATH
          value: /var/run/belay/ca-bundle.pem
        - name: DENO_CERT
          value: /var/run/belay/ca-bundle.pem
        - name: npm_config_cafile
          value: /var/run/belay/ca-bundle.pem
        - name: CARGO_HTTP_CAINFO
          value: /var/run/belay/ca-bundle.pem
        - name: _JAVA_OPTIONS
          value: -Djavax.net.ssl.trustStore=/var/run/belay/truststore.p12
        name: agent
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
        volumeMounts:
        - mountPath: /var/run/belay
          name: belay-trust
          readOnly: true
      initContainers:
      - args:
        - redirect
        env:
        - name: BELAY_LOG_SIZE
          value: 32MiB
        - name: BELAY_REDIRECT
          value: "true"
        - name: BELAY_REDIRECT_UID
          value: "7480"
        - name: BELAY_LISTEN
          value: 127.0.0.1:7480
        - name: BELAY_STATUS_LISTEN
          value: :7484
        - name: BELAY_STATE_DIR
          value: /var/lib/belay
        - name: BELAY_SECRETS_DIR
          value: /var/run/belay-secrets
        - name: BELAY_TRUST_DIR
          value: /var/run/belay
        - name: BELAY_MEMORY
          valueFrom:
            resourceFieldRef:
              resource: limits.memory
        envFrom:
        - secretRef:
            name: belay
            optional: true
        - configMapRef:
            name: belay
            optional: true
        image: belay:0.1.0
        imagePullPolicy: IfNotPresent
        name: belay-redirect
        resources:
          limits:
            cpu: "1"
            memory: 256Mi
          requests:
            cpu: 10m
            memory: 32Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            add:
            - NET_ADMIN
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsGroup: 7480
          runAsNonRoot: false
          runAsUser: 0
          seccompProfile:
            type: RuntimeDefault
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/belay
          name: belay-files
          readOnly: true
      - args:
        - serve
        env:
        - name: BELAY_LOG_SIZE
          value: 32MiB
        - name: BELAY_REDIRECT
          value: "true"
        - name: BELAY_REDIRECT_UID
          value: "7480"
        - name: BELAY_LISTEN
          value: 127.0.0.1:7480
        - name: BELAY_STATUS_LISTEN
          value: :7484
        - name: BELAY_STATE_DIR
          value: /var/lib/belay
        - name: BELAY_SECRETS_DIR
          value: /var/run/belay-secrets
        - name: BELAY_TRUST_DIR
          value: /var/run/belay
        - name: BELAY_MEMORY
          valueFrom:
            resourceFieldRef:
              resource: limits.memory
        envFrom:
        - secretRef:
            name: belay
            optional: true
        - configMapRef:
            name: belay
            optional: true
        image: belay:0.1.0
        imagePullPolicy: IfNotPresent
        livenessProbe:
          exec:
            command:
            - belay
            - probe
            - http://127.0.0.1:7484/healthz
          failureThreshold: 3
          periodSeconds: 30
          timeoutSeconds: 5
        name: belay
        ports:
        - containerPort: 7484
          name: belay-status
        readinessProbe:
          httpGet:
            path: /readyz
            port: 7484
          timeoutSeconds: 5
        resources:
          limits:
            cpu: "1"
            memory: 256Mi
          requests:
            cpu: 10m
            memory: 32Mi
        restartPolicy: Always
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsGroup: 7480
          runAsNonRoot: true
          runAsUser: 7480
          seccompProfile:
            type: RuntimeDefault
        startupProbe:
          exec:
            command:
            - belay
            - probe
            - http://127.0.0.1:7484/readyz
          failureThreshold: 30
          periodSeconds: 1
          timeoutSeconds: 5
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /var/lib/belay
          name: belay-state
        - mountPath: /var/run/belay
          name: belay-trust
        - mountPath: /var/run/belay-secrets
          name: belay-secrets
          readOnly: true
        - mountPath: /etc/belay
          name: belay-files
          readOnly: true
      volumes:
      - emptyDir: {}
        name: belay-state
      - emptyDir: {}
        name: belay-trust
      - name: belay-secrets
        secret:
          optional: true
          secretName: belay-secrets
      - configMap:
          name: belay-files
          optional: true
        name: belay-files
