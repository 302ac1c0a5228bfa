# From a tagged commit: goreleaser release --clean. From any other, add --snapshot.
# It needs syft and helm, and publishes nothing: all it makes is in dist/.
version: 2
project_name: belay

before:
  hooks:
    - rm -rf build
    - mkdir -p build/completions
    - sh -c 'go build -trimpath -o build/belay ./cmd/belay && for shell in bash zsh fish; do build/belay completion $shell >build/completions/belay.$shell; done'

builds:
  - main: ./cmd/belay
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true]
    ldflags: ["-s -w -X main.releaseVersion={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      # dist/ must be empty until the builds begin, so the chart goes with one of them.
      post: sh -c '[ {{ .Os }}/{{ .Arch }} != linux/amd64 ] || helm package deploy/chart --version {{ .Version }} --app-version {{ .Version }} --destination dist'

archives:
  - files:
      - LICENSE
      - "*.md"
      - docs/*
      - {src: build/completions/*, dst: completions}

nfpms:
  - formats: [deb]
    maintainer: The belay maintainers
    description: A sidecar proxy that guards the tool calls of AI agents.
    license: Apache-2.0
    section: net
    recommends: [ca-certificates]
    contents:
      - {src: LICENSE, dst: /usr/share/doc/belay/copyright}
      - {src: docs, dst: /usr/share/doc/belay/docs, type: tree}
      - {src: build/completions/belay.bash, dst: /usr/share/bash-completion/completions/belay}
      - {src: build/completions/belay.zsh, dst: /usr/share/zsh/vendor-completions/_belay}
      - {src: build/completions/belay.fish, dst: /usr/share/fish/vendor_completions.d/belay.fish}

sboms:
  - artifacts: archive
    args: [$artifact, --output, spdx-json=$document]
    env: [SYFT_CHECK_FOR_APP_UPDATE=false]

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: dist/belay-*.tgz

changelog:
  disable: true

release:
  disable: true

snapshot:
  version_template: "{{ incpatch .Version }}-g{{ .ShortCommit }}"
