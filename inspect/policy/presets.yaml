# Each preset is a list of rules that lets an agent download from a service and
# publish nothing to it.

pypi:
  - {host: [pypi.org, files.pythonhosted.org], method: &read [GET, HEAD], action: allow}

npm:
  - {host: &npm [registry.npmjs.org, registry.yarnpkg.com], method: *read, action: allow}
  # An install posts its package list for an audit.
  - {host: *npm, method: POST, path: [/-/npm/v1/security/advisories/bulk, /-/npm/v1/security/audits/quick], action: allow}

go:
  - {host: [proxy.golang.org, sum.golang.org], method: *read, action: allow}

crates:
  - {host: [crates.io, index.crates.io, static.crates.io], method: *read, action: allow}

maven:
  - {host: [repo.maven.apache.org, repo1.maven.org, plugins.gradle.org, plugins-artifacts.gradle.org], method: *read, action: allow}

rubygems:
  - {host: [rubygems.org, index.rubygems.org], method: *read, action: allow}

nuget:
  - {host: [api.nuget.org, globalcdn.nuget.org], method: *read, action: allow}

apt:
  - {host: [deb.debian.org, security.debian.org, archive.ubuntu.com, "*.archive.ubuntu.com", security.ubuntu.com, ports.ubuntu.com], method: *read, action: allow}

apk:
  - {host: dl-cdn.alpinelinux.org, method: *read, action: allow}

# A clone or fetch posts to git-upload-pack. A push posts to git-receive-pack,
# which no preset allows. GraphQL and LFS post both, and the class tells them apart.
github:
  - host: [github.com, api.github.com, codeload.github.com, raw.githubusercontent.com, objects.githubusercontent.com, release-assets.githubusercontent.com,
      media.githubusercontent.com, github-cloud.githubusercontent.com, github-cloud.s3.amazonaws.com]
    method: *read
    action: allow
  - {host: github.com, method: POST, path: "/{owner}/{repository}/git-upload-pack", action: allow}
  - {host: api.github.com, method: POST, path: /graphql, class: fetch, action: allow}
  - {host: github.com, method: POST, path: "/{owner}/{repository}/info/lfs/objects/batch", class: fetch, action: allow}
  - {host: lfs.github.com, method: POST, path: "/{owner}/{repository}/objects/batch", class: fetch, action: allow}

gitlab:
  - {host: gitlab.com, method: *read, action: allow}
  # Groups nest, so the path has no fixed depth. The API could name a file so.
  - {host: gitlab.com, method: POST, path: "/*.git/git-upload-pack", unless: {path: [/api/*, "*/-/*"]}, action: allow}
  - {host: gitlab.com, method: POST, path: "/*.git/info/lfs/objects/batch", class: fetch, unless: {path: [/api/*, "*/-/*"]}, action: allow}
  - {host: gitlab.com, method: POST, path: /api/graphql, class: fetch, action: allow}

bitbucket:
  - {host: [bitbucket.org, api.bitbucket.org], method: *read, action: allow}
  - {host: bitbucket.org, method: POST, path: "/{workspace}/{repository}/git-upload-pack", action: allow}
  - {host: bitbucket.org, method: POST, path: "/{workspace}/{repository}/info/lfs/objects/batch", class: fetch, action: allow}

docs:
  - host: [docs.python.org, nodejs.org, developer.mozilla.org, www.typescriptlang.org, docs.npmjs.com, go.dev, pkg.go.dev, doc.rust-lang.org, docs.rs,
      docs.oracle.com, maven.apache.org, docs.gradle.org, learn.microsoft.com, docs.github.com, git-scm.com, kubernetes.io, docs.docker.com]
    method: *read
    action: allow
