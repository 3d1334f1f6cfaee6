"""Why a number moved: label bias, order, ranking, calibration, selection and subgroups.

Each function takes the long table and a `Question`. Where the table lacks what it needs,
it returns ``None`` or nothing.
"""
