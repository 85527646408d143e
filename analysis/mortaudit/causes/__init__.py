"""What people die of, once the deaths under vague codes are shared out.

``scheme`` sorts ICD-10 into valid causes and groups of garbage, ``cells`` counts a data set in
those classes, ``engine`` shares the garbage out, and ``investigations`` supplies what Brazil's
investigations teach. ``correction`` does all that for the rows of ``causes`` and ``deaths``.
"""
