# `prefect deploy --all`, from this folder. The workers have postureops installed and the workspace
# mounted, so nothing is built, pushed or pulled.
name: postureops
pull: []

definitions:
  parameters: &parameters
    workspace: "{{ $POSTUREOPS_WORKSPACE }}"
  cpu: &cpu
    name: postureops-cpu
  # postureops-gpu where there is a GPU worker, and otherwise postureops-cpu.
  training: &training
    name: "{{ $POSTUREOPS_TRAINING_POOL }}"

deployments:
  - name: postureops
    entrypoint: postureops_flows.daily.daily
    parameters: *parameters
    work_pool: *cpu
    schedules:
      - cron: "{{ $POSTUREOPS_CRON }}"
        timezone: "{{ $TZ }}"
  - name: postureops
    entrypoint: postureops_flows.score.score
    parameters: *parameters
    work_pool: *cpu
  - name: postureops
    entrypoint: postureops_flows.retrain.retrain
    parameters: *parameters
    work_pool: *training
  - name: postureops
    entrypoint: postureops_flows.study.study
    parameters: *parameters
    work_pool: *training
