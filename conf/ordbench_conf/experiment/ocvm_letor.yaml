# @package _global_
# The OCVM paper's Table 5 and Figure 6: linear kernels on LETOR, split by row, and scored by MAE.
# OHSUMED has 16,140 rows, too few for the paper's last size of 20,000.
defaults:
  - override /dataset: ohsumed
  - override /tuning: paper

solvers:
  svor_exc: {kernel: linear}
  svor_imc: {kernel: linear}
  sphere_exc: {kernel: linear}
  sphere_imc: {kernel: linear}
  ocvm: {kernel: normalized_linear, s: 1}
  ocvm_coreset: {kernel: normalized_linear, s: 1, eps: 0.001}

tuning:
  metric: mae

protocol:
  repeats: 50
  stratified: false
  grouped: false

tracking:
  experiment: ocvm_letor

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      protocol.train_size: 5000,10000,15000
      solver: svor_exc,svor_imc,sphere_exc,sphere_imc,ocvm,ocvm_coreset
