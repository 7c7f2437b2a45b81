# For one that was made by hand, name its Secrets in pull_secret_name and ssh_key_secret_name.
terraform import dpf_provisioner.dpu clusters/dpf-hosted
