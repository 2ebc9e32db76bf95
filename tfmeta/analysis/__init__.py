"""From marks to findings: counts, concordances, domains, keyness and rates. Nothing here needs TensorFlow."""
