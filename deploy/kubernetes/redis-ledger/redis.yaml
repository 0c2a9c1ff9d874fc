apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: toolmend-redis
spec:
  serviceName: toolmend-redis
  selector:
    matchLabels: {toolmend: redis}
  template:
    metadata:
      labels: {toolmend: redis}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:7.2-alpine
          command: [redis-server]
          # Every entry expires, and use renews it, so when memory is full the longest-idle conversations go first.
          args: [--requirepass, $(PASSWORD), --appendonly, "yes", --maxmemory, 256mb, --maxmemory-policy, volatile-lru]
          workingDir: /data
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: toolmend-redis, key: password}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            tcpSocket: {port: redis}
          resources:
            requests: {cpu: 50m, memory: 320Mi}
            limits: {memory: 640Mi} # rewriting the append-only file forks the process
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: toolmend-redis
spec:
  clusterIP: None
  selector: {toolmend: redis}
  ports:
    - {name: redis, port: 6379}
---
# Whoever can write to the ledger can put words before the model.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: toolmend-redis
spec:
  podSelector:
    matchLabels: {toolmend: redis}
  ingress:
    - from:
        - podSelector:
            matchLabels: {toolmend: sidecar}
      ports:
        - port: 6379
