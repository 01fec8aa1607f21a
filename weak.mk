# The weak-supervision studies. Each runs into $(RUNS)/NAME and reports into $(RUNS)/NAME/report.
.PHONY: weak-correlation weak-background weak-beta weak-order weak-table1 weak-whole-bins
.PHONY: weak-tune weak-beta-tuning weak-real weak-real-tune weak-fraction-noise weak-fraction-scale
.PHONY: weak-robust-signal weak-robust-background weak-robust-ablation

weak-correlation: $(INSTALLED) ## FSC, WSC and both adversaries against signal correlation (Figures 1 to 7)
	$(call study,$(BUDGET))

weak-background: $(INSTALLED) ## The same with the background correlated too
	$(call study,$(BUDGET))

weak-beta: $(INSTALLED) ## AUC and sculpting against the adversary's weight
	$(call study,$(BUDGET))

weak-order: $(INSTALLED) ## WSC with shuffled against ordered bins
	$(call study,$(BUDGET))

weak-table1: $(INSTALLED) ## The toy's signal correlations over five seeds (Table I)
	$(call study,$(BUDGET))

weak-whole-bins: $(INSTALLED) ## The ends of the correlation studies, always at the paper budget
	$(call study,paper)

weak-tune: $(INSTALLED) ## Search the learning rates of FSC and WSC
	$(call study,$(BUDGET))

weak-beta-tuning: $(INSTALLED) ## Find the largest beta that costs each adversary under 0.002 AUC
	$(call study,$(BUDGET))

weak-real: $(INSTALLED) ## Every weak method on the CMS and ATLAS events
	$(call study,$(BUDGET))

weak-real-tune: $(INSTALLED) ## Search the baselines' settings on those sets' validation events
	$(call study,$(BUDGET))

weak-robust-signal: $(INSTALLED) ## robust_wsc and CWoLa against the toy's signal correlation
	$(call study,$(BUDGET))

weak-robust-background: $(INSTALLED) ## The same with the background correlated too
	$(call study,$(BUDGET))

weak-robust-ablation: $(INSTALLED) ## robust_wsc without each of its parts
	$(call study,$(BUDGET))

weak-fraction-noise: $(INSTALLED) ## Independent errors of 5 to 30% in the given fractions
	$(call study,$(BUDGET))

weak-fraction-scale: $(INSTALLED) ## A common error of 5 to 30% in the given fractions
	$(call study,$(BUDGET))
