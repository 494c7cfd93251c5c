name: skew

on: pull_request

permissions:
  contents: read
  security-events: write # for the SARIF upload only
  actions: read # the same upload needs this too, in a private repository

env:
  UNSKEW_GIT: ${{ vars.UNSKEW_GIT }} # the URL of your copy of unskew's repository

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5

      - name: Install unskew
        run: cargo install --git "$UNSKEW_GIT" --locked unskew

      # Run your job here, and save its profile as profile.json.

      - name: Analyse the profile once
        run: |
          unskew analyze profile.json --sql job.sql --format json --output report.json
          unskew analyze report.json --format markdown >> "$GITHUB_STEP_SUMMARY"
          # Unlike analyze, check leaves out what unskew.toml accepts. The last step fails the job.
          unskew check report.json --format sarif --output unskew.sarif || test -s unskew.sarif
          unskew analyze report.json --format html --output report.html

      - uses: actions/upload-artifact@v4
        with:
          name: skew-report
          path: report.*

      # Drop this step if the repository has no code scanning.
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: unskew.sarif

      - name: Fail on skew, and mark the SQL line
        run: |
          unskew check report.json --format github
