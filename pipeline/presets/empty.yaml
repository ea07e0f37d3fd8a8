# An empty workspace. Add a KG and pairs, then run `dvc repro`:
#   kgnli kg add NAME FILE
#   kgnli data add NAME --train FILE --dev FILE --test FILE
downloads: {}
kgs: {}
datasets: {}
retrievals: {}
runs: {}
