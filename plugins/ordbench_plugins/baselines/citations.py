"""BibTeX for the baselines."""

SCIKIT_LEARN = """@article{pedregosa2011scikit,
  author = {Pedregosa, Fabian and Varoquaux, Ga{\\"e}l and Gramfort, Alexandre and others},
  title = {Scikit-learn: Machine Learning in {P}ython},
  journal = {Journal of Machine Learning Research},
  volume = {12},
  pages = {2825--2830},
  year = {2011}
}"""
LIBSVM = """@article{chang2011libsvm,
  author = {Chang, Chih-Chung and Lin, Chih-Jen},
  title = {{LIBSVM}: A Library for Support Vector Machines},
  journal = {ACM Transactions on Intelligent Systems and Technology},
  volume = {2},
  number = {3},
  year = {2011}
}"""
FRANK_HALL = """@inproceedings{frank2001simple,
  author = {Frank, Eibe and Hall, Mark},
  title = {A Simple Approach to Ordinal Classification},
  booktitle = {European Conference on Machine Learning},
  pages = {145--156},
  year = {2001}
}"""
LIGHTGBM = """@inproceedings{ke2017lightgbm,
  author = {Ke, Guolin and Meng, Qi and Finley, Thomas and Wang, Taifeng and Chen, Wei and
    Ma, Weidong and Ye, Qiwei and Liu, Tie-Yan},
  title = {{LightGBM}: A Highly Efficient Gradient Boosting Decision Tree},
  booktitle = {Advances in Neural Information Processing Systems},
  volume = {30},
  year = {2017}
}"""
CATBOOST = """@inproceedings{prokhorenkova2018catboost,
  author = {Prokhorenkova, Liudmila and Gusev, Gleb and Vorobev, Aleksandr and
    Dorogush, Anna Veronika and Gulin, Andrey},
  title = {{CatBoost}: Unbiased Boosting with Categorical Features},
  booktitle = {Advances in Neural Information Processing Systems},
  volume = {31},
  year = {2018}
}"""
SKORDINAL = """@misc{skordinal2026,
  author = {Sevilla Molina, {\\'A}ngel and Guijo-Rubio, David and Vargas, V{\\'i}ctor Manuel and
    Guti{\\'e}rrez, Pedro A.},
  title = {{skordinal: A scikit-learn compatible Python package for ordinal classification}},
  url = {https://github.com/ayrna/skordinal},
  year = {2026}
}"""
