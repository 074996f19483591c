# @package _global_
# The solvers that tune themselves against five rivals on fourteen ordinal data sets.
# Needs the extras catboost and skordinal.
protocol:
  repeats: 5

tracking:
  experiment: field

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: pyrimidines,machine_cpu,boston,abalone,bank,computer,california,census,era,esl,lev,swd,wine_red,diamonds
      solver: auto_ordinal,svor_adaptive,ordinal_boost,svor_imc,lightgbm,catboost,skordinal_redsvm,skordinal_logistic_at
