# A GitHub Actions workflow. Save it as .github/workflows/pipelines.yml in a project.
name: pipelines
on: pull_request
permissions: {contents: read}
jobs:
  changed:
    runs-on: ubuntu-latest
    defaults: {run: {shell: bash}}
    env:
      CHANGED: --select state:modified+ --select state:new+ --state baseline.json --allow-empty
    steps:
      # For a pull request this is the merge, whose first parent is the target branch.
      - uses: actions/checkout@v4
        with: {fetch-depth: 2}
      - uses: actions/setup-python@v5
        with: {python-version: "3.13"}
      - name: Install
        run: pip install -r requirements.txt
      - name: Fingerprint the target branch
        run: |
          git worktree add --detach "$RUNNER_TEMP/before" HEAD^1
          cd "$RUNNER_TEMP/before"
          # The change that brings the project is compared with an empty one.
          [ -f dpone.yaml ] || { mkdir empty && cd empty && dpone init project; }
          dpone state export --output "$GITHUB_WORKSPACE/baseline.json"
      - name: Check what the change touched
        run: |
          # shellcheck disable=SC2086 # CHANGED holds several arguments.
          dpone check . $CHANGED | tee -a "$GITHUB_STEP_SUMMARY"
      - name: Run the fixtures
        run: |
          if [ -n "$(git ls-files '*.test.y*ml')" ]; then dpone test .; else echo "There are no fixtures."; fi |
            tee -a "$GITHUB_STEP_SUMMARY"
