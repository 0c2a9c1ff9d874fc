apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      initContainers:
        - name: toolmend
          env:
            - {name: TOOLMEND_LEDGER, value: "redis://toolmend-redis:6379"}
            - {name: TOOLMEND_HISTORY__REDIS_PASSWORD_FILE, value: /etc/toolmend/redis/password}
          volumeMounts:
            - {name: toolmend-redis, mountPath: /etc/toolmend/redis, readOnly: true}
      volumes:
        - name: toolmend-redis
          secret: {secretName: toolmend-redis}
