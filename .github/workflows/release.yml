# Started by hand, on a commit that `npx changeset version` has made. Needs the secret NPM_TOKEN.
name: Release

on: workflow_dispatch

concurrency: release

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  tarball:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm run tarball
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: release/*.tar.gz

  publish:
    needs: [ci, tarball]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/download-artifact@v4
        with:
          path: release
          merge-multiple: true
      - name: Refuse changesets that are not in a version yet
        run: test -z "$(find .changeset -name '*.md')"
      - run: npm run build
      - name: Publish the packages
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          npx changeset publish --no-git-tag
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
      - name: Tag the release and attach the tarballs
        run: |
          version=$(node -p 'require("./apps/cli/package.json").version')
          gh release create "v$version" release/*.tar.gz --target "$GITHUB_SHA" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
