allow:
  hosts: ["localhost:8702"]
