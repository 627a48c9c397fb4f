"""From distances to judgements: noise floors and p-values by resampling whole stretches."""
