# `settings` holds the keys of ordbench.config.keys. The options of the next four groups come
# from the plugins. `ordbench run --cfg job` shows the result.
defaults:
  - settings
  - _self_
  - solver: null
  - dataset: null
  - protocol: auto
  - tuning: auto
  - tracking: default
  - experiment: null

# Only launchers such as Slurm's write files.
hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: .ordbench/jobs/${now:%Y-%m-%d_%H-%M-%S}
  hydra_logging:
    root:
      level: WARNING
  job_logging:
    handlers:
      file:
        delay: true
