# Copy this to .github/workflows/. README.md lists the secrets and variables that it needs.
name: Hosted cluster

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      destroy:
        description: Tear the cluster down
        type: boolean
        default: false

permissions:
  contents: read
  id-token: write # for Azure: there is no client secret

jobs:
  terraform:
    runs-on: ubuntu-latest
    environment: hosted-cluster
    timeout-minutes: 120
    concurrency:
      # A waiting run gives way to a newer one of its group, so a pull request must not share the group of an apply.
      group: hosted-cluster-${{ github.ref }}
    defaults:
      run:
        working-directory: examples/pipeline
    env:
      ARM_CLIENT_ID: ${{ vars.AZURE_CLIENT_ID }}
      ARM_TENANT_ID: ${{ vars.AZURE_TENANT_ID }}
      ARM_SUBSCRIPTION_ID: ${{ vars.AZURE_SUBSCRIPTION_ID }}
      ARM_USE_OIDC: "true"
      TF_IN_AUTOMATION: "1"
      TF_INPUT: "0"
      # Shows what a long wait is waiting for. The log holds no secret.
      TF_LOG_PROVIDER: info
      # These two are ephemeral: they are not in the saved plan, so its apply needs them again.
      TF_VAR_kubeconfig: ${{ secrets.KUBECONFIG }}
      TF_VAR_pull_secret: ${{ secrets.PULL_SECRET }}
    steps:
      - uses: actions/checkout@v4

      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: 1.15.5
          terraform_wrapper: false

      - name: Install the provider
        env:
          URL: ${{ vars.PROVIDER_ZIP_URL }}
          SHA256: ${{ vars.PROVIDER_ZIP_SHA256 }}
        working-directory: ${{ runner.temp }}
        run: |
          curl --fail --silent --show-error --location --output provider.zip "$URL"
          echo "$SHA256  provider.zip" | sha256sum --check
          unzip -q provider.zip -d provider
          provider/terraform-provider-hcp* install

      - name: Init
        env:
          ACCOUNT: ${{ vars.STATE_STORAGE_ACCOUNT }}
        run: >-
          terraform init -backend-config="storage_account_name=$ACCOUNT"
          -backend-config=container_name=tfstate -backend-config=key=hosted-cluster.tfstate

      # With exec, a cancelled job's interrupt reaches Terraform, which saves the state for the next run to resume.
      - name: Plan
        if: ${{ !inputs.destroy }}
        run: exec terraform plan -lock-timeout=60m -out=tfplan

      - name: Apply
        if: ${{ !inputs.destroy && github.ref == 'refs/heads/main' }}
        run: exec terraform apply -lock-timeout=60m tfplan

      - name: Tear down
        if: ${{ inputs.destroy && github.ref == 'refs/heads/main' }}
        run: exec terraform destroy -lock-timeout=60m -auto-approve
