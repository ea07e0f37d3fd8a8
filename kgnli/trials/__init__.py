"""Trials: does a model that we do not train answer better with the retrieved facts than without?"""
