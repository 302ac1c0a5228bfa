# Nobody would be asked about a new address again.
rules:
  - {rule: "*", class: message, action: allow}
