"""Win rates, judged rates and stratified means, which are told in the plain means' place."""
