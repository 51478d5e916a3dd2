# An eval in four shards, for Kubernetes 1.33 or later. Set AGENT, and replace YOUR_IMAGE: none
# is published. Yours needs cadre, git, sh, tar, whatever the cases run, and the project in /project.
# The nodes need Landlock (Linux 6.2 or later), and the cluster a ReadWriteMany storage class.
#
#   kubectl create secret generic cadre-keys --from-env-file=keys.env   # ANTHROPIC_API_KEY=...
#   kubectl create -f kubernetes.yaml
#   kubectl wait --for=jsonpath='{.status.conditions[0].status}'=True --timeout=2h job/cadre-eval
#   kubectl cp cadre-results:/results results
#   cadre agent eval --merge results/shard-*.json --min-pass-rate 90% --junit eval.xml --html eval.html
#   kubectl delete -f kubernetes.yaml
#
# The wait ends when the Job completes or fails. The merge gives the verdict, or names a shard that did not finish.
apiVersion: batch/v1
kind: Job
metadata:
  name: cadre-eval
spec:
  completionMode: Indexed
  completions: 4 # the same as SHARDS
  parallelism: 4
  activeDeadlineSeconds: 3600
  # With --min-pass-rate 0, a shard whose cases fail exits with 0, so it is never retried.
  # One that is killed, or gives up on reaching the model, gets one more try.
  backoffLimitPerIndex: 1
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
      - action: FailJob # a fault in the setup, which another try would meet too
        onExitCodes: {containerName: eval, operator: In, values: [2]}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false # the agent's commands could read it
      shareProcessNamespace: true # so that the processes which they orphan are reaped
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault} # that of containerd and CRI-O allows Landlock
      containers:
        - name: eval
          image: YOUR_IMAGE
          workingDir: /project
          command:
            - sh
            - -ec
            - |
              # Without Landlock the agent's commands would be refused, and it would score low.
              cadre doctor | grep '✓ Landlock' || { echo 'this node has no Landlock' >&2; exit 2; }
              shard=$((JOB_COMPLETION_INDEX + 1)) # the index counts from 0, and shards from 1
              exec cadre agent eval "$AGENT" --shard "$shard/$SHARDS" --repeat 10 --max-cost 0.50 \
                --min-pass-rate 0 --json > "$RESULTS/shard-$shard.json"
          env:
            - {name: AGENT, value: money-reviewer}
            - {name: SHARDS, value: "4"}
            - {name: RESULTS, value: /results}
            - {name: HOME, value: /home/cadre}
          envFrom:
            - secretRef: {name: cadre-keys}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: home, mountPath: /home/cadre}
            - {name: results, mountPath: /results}
      volumes:
        - {name: home, emptyDir: {}}
        - {name: results, persistentVolumeClaim: {claimName: cadre-results}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: cadre-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
---
# kubectl cp reads only from a pod that is running.
apiVersion: v1
kind: Pod
metadata:
  name: cadre-results
spec:
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 1
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    fsGroup: 1000
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: results
      image: YOUR_IMAGE
      command: [sleep, "86400"]
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: results, mountPath: /results, readOnly: true}
  volumes:
    - {name: results, persistentVolumeClaim: {claimName: cadre-results}}
