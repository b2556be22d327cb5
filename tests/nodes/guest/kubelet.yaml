apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
tlsCertFile: /run/given/node.crt
tlsPrivateKeyFile: /run/given/node.key
authentication:
  x509: {clientCAFile: /run/given/ca.crt}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
systemReserved: {memory: 200Mi}
evictionHard: {memory.available: 20Mi}
