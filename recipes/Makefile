# The pipeline of asr.sh as file targets, for GNU make 3.81 and later.
#
#   make -f recipes/Makefile -j 4 CORPUS=corpus WORK=work               every system, trained and scored
#   make -f recipes/Makefile CORPUS=corpus WORK=work work/tri/final.mdl one file, and what it needs
#
# The options of asr.sh are variables: FEATURES, LAST, DECODE, MONO_UTTERANCES, MONO_GAUSSIANS, LEAVES, GAUSSIANS,
# EPOCHS, TANDEM_FORM, LM_WEIGHT, WORD_PENALTY, BEAM, JOBS and CMD. Commands write their outputs whole, so a target
# that exists is sound.

SHELL := bash
MAKEFLAGS += --no-builtin-rules
.SUFFIXES:
.PHONY: all FORCE
all:

# Paths stay text: `quote` is for the shell, `escape` for the line of a rule, and $(value) keeps make from expanding them.
# So they are not exported either, which would.
unexport CORPUS WORK CMD SEQKIT
space := $(subst ,, )
quote = '$(subst ','\'',$1)'
escape = $(subst :,\:,$(subst $(space),\$(space),$1))
exists = $(shell test -s $(call quote,$1) && echo yes)
option = $(if $(value $2),$1=$(call quote,$(value $2)))
folder = $(shell printf %s $(call quote,$1) | sed 's|/*$$||; s|^-|./-|')

corpus := $(call folder,$(value CORPUS))
work := $(call folder,$(value WORK))
$(if $(and $(corpus),$(work)),,$(error give the folders: CORPUS=... WORK=...))
$(foreach sign,% ; = | * ? [ \,$(if $(findstring $(sign),$(corpus)$(work)),\
  $(error make cannot have '$(sign)' in a file's name; give it a symlink to the folder, or use asr.sh)))
C := $(call escape,$(corpus))
W := $(call escape,$(work))
c := $(call quote,$(corpus))
w := $(call quote,$(work))
$(if $(shell [[ $c -ef $w || $c/train -ef $w/data/train ]] && echo yes),\
  $(error the recipe would write into the corpus, as WORK or as WORK/data; choose another WORK))

this := $(if $(call exists,$(lastword $(MAKEFILE_LIST))),$(lastword $(MAKEFILE_LIST)),$(strip $(value MAKEFILE_LIST)))
helpers := export LC_ALL=C; source $(call quote,$(shell dirname -- $(call quote,$(this)))/stages.sh);
seqkit := $(or $(value SEQKIT),seqkit)
seqkit := $(if $(and $(findstring /,$(seqkit)),$(call exists,$(seqkit))),$(call quote,$(seqkit)),$(seqkit))
spread := $(call option,--jobs,JOBS) $(call option,--cmd,CMD)

LAST ?= sat
systems := mono tri lda sat mmi mpe net tandem_lda tandem_sat tandem hybrid best
$(if $(and $(filter $(LAST),$(systems)),$(filter 1,$(words $(LAST)))),,$(error LAST must be one of: $(systems)))
up_to_last = $(firstword $1) $(if $(filter $(LAST),$(firstword $1)),,$(call up_to_last,$(wordlist 2,99,$1)))
ladder := $(call up_to_last,$(systems))
# Monophones are slow to search, and make must choose before it knows how large the corpus is.
DECODE ?= $(or $(filter-out mono,$(ladder)),mono)
$(if $(filter-out $(systems),$(DECODE)),$(error DECODE must be among: $(systems)))
parts := train test $(if $(call exists,$(corpus)/dev/wav.scp),dev)
weights := $(strip $(call option,--lm-weight,LM_WEIGHT) $(call option,--word-penalty,WORD_PENALTY))
# The best system is chosen on speech that none was trained on. Without dev/, some of train/ has to serve.
has_dev := $(call exists,$(corpus)/dev/text)
split := $(if $(has_dev),,$(if $(filter best,$(LAST) $(DECODE)),split/))
tuned := $(if $(weights),,$(has_dev)$(split))
texts := $(if $(split),$w/data/split,$c)
TEXTS := $(if $(split),$W/data/split,$C)

all: $W/$(LAST)/final.mdl
all: $(foreach name,$(DECODE),$W/$(name)/test.$(if $(call exists,$(corpus)/test/text),wer,hyp))

# What no file's date shows is in a variable note_NAME. WORK/.notes/NAME holds its checksum, and is rewritten when that
# changes, so a target can depend on it.
define note
sum_$1 := $$(shell printf '%s\n' $$c $$(call quote,$$(note_$1)) | cksum)
$$W/.notes/$1: $$(if $$(shell [[ $$$$(cat $$w/.notes/$1 2>/dev/null) == '$$(sum_$1)' ]] || echo changed),FORCE)
	@mkdir -p $$w/.notes && echo '$$(sum_$1)' >$$w/.notes/$1
endef

# Features. The other parts take the sample rate that train/ got.
rate = --sample-frequency "$$(awk '/"sample_frequency"/ {print $$2 + 0; exit}' <$w/data/train/features.json)"
kind := $(call option,--kind,FEATURES)
define features
note_$1 := $$(kind) $$(shell $$(helpers) audio_signature $$c/$1)
$$W/data/$1/feats.scp: $$W/.notes/$1 $2
	$$(seqkit) data features $$(kind) $$(spread) $(if $2,$$(rate)) $$c/$1 $$w/data/$1
endef
$(eval $(call features,train))
$(foreach part,$(filter-out train,$(parts)),$(eval $(call features,$(part),$$W/data/train/feats.scp)))

$W/data/train/text: $C/train/text $W/data/train/feats.scp
	@$(helpers) store $w/data/train/text <$c/train/text

$W/data/split/train/text: $W/data/train/text
	$(seqkit) data split $$($(helpers) held_out $w/data/train) $w/data/train $w/data/split
$W/data/split/dev/text $W/data/split/dev/feats.scp: $W/data/split/train/text
	@touch -c $(call quote,$@)

$W/data/tandem/text: $W/net/final.mdl
	$(seqkit) feats tandem --append $w/net/final.mdl $w/data/$(split)train $w/data/tandem

lm_name := $(firstword $(foreach name,lm.arpa lm.arpa.gz,$(if $(call exists,$(corpus)/$(name)),$(name))))
LM_TARGET := $(if $(lm_name),$C/$(lm_name),$W/lm.arpa.gz)
lm := $(if $(lm_name),$c/$(lm_name),$w/lm.arpa.gz)
$W/lm.arpa.gz: $(TEXTS)/train/text $C/lexicon.txt $W/.notes/split
	$(seqkit) lm train --order 3 --keys --vocab $c/lexicon.txt $(texts)/train/text $w/lm.arpa.gz

note_mono := $(call option,--shortest,MONO_UTTERANCES) $(call option,--gaussians,MONO_GAUSSIANS)
note_tied := $(call option,--leaves,LEAVES) $(call option,--gaussians,GAUSSIANS)
note_hybrid := $(call option,--epochs,EPOCHS)
note_net := --no-adapt $(call option,--kind,TANDEM_FORM) $(note_hybrid)
note_split := $(split)
search := $(call option,--beam,BEAM)
note_search := $(search) $(lm)
note_weights := $(weights) $(tuned)

# Tandem features make the Gaussians so sure that the LM needs more weight.
untuned = $(if $(filter tandem%,$1),--lm-weight=24)

# One system: its NAME, the VERB that trains it, the NOTE with that command's options, the system BEFORE it, and its DATA.
define system
$$W/$1/final.mdl: $$W/data/$5/text $$C/lexicon.txt $$W/.notes/split $(if $3,$$W/.notes/$3) $(if $4,$$W/$4/final.mdl)
	$$(seqkit) hmm $2 $$(note_$3) $$(spread) $$w/data/$5 $$c/lexicon.txt $(if $4,$$w/$4/final.mdl) $$w/$1/final.mdl

$$W/$1/dev.untuned.hyp: $$W/$1/final.mdl $$(LM_TARGET) $$W/data/$(split)dev/feats.scp $$W/.notes/search
	$$(seqkit) decode $$(search) $(call untuned,$1) $$(spread) --lattices $$w/$1/dev.lat \
	  $$w/$1/final.mdl $$c/lexicon.txt $$(lm) $$w/data/$(split)dev $$w/$1/dev.untuned.hyp

$$W/$1/dev.hyp: $$W/$1/dev.untuned.hyp $$(TEXTS)/dev/text
	$$(seqkit) lattice best --tune $$(texts)/dev/text --write-config $$w/$1/weights.conf $$w/$1/dev.lat $$w/$1/dev.hyp

$(call testing,$1,$(tuned))
endef

# Testing the system NAME, with the weights in its weights.conf if it is TUNED.
define testing
$$W/$1/test.hyp: $$W/$1/final.mdl $$(LM_TARGET) $$W/data/test/feats.scp $$W/.notes/search $$W/.notes/weights \
    $(if $2,$$W/$1/dev.hyp)
	$$(seqkit) decode $$(search) $(if $2,--config $$w/$1/weights.conf,$(call untuned,$1) $$(weights)) $$(spread) \
	  --lattices $$w/$1/test.lat $$w/$1/final.mdl $$c/lexicon.txt $$(lm) $$w/data/test $$w/$1/test.hyp

$$W/$1/test.wer: $$W/$1/test.hyp $$C/test/text
	@$$(helpers) report=$$$$($$(seqkit) score wer $$c/test $$w/$1/test.hyp) && replace $$w/$1/test.wer "$$$$report"
	@sed -n '1s/^/$1: /p' $$w/$1/test.wer
endef
$(eval $(call system,mono,train-mono,mono,,$(split)train))
$(eval $(call system,tri,train-tied,tied,mono,$(split)train))
$(eval $(call system,lda,train-lda,tied,tri,$(split)train))
$(eval $(call system,sat,train-sat,tied,lda,$(split)train))
$(eval $(call system,mmi,train-mmi,,sat,$(split)train))
$(eval $(call system,mpe,train-mpe,,sat,$(split)train))
$(eval $(call system,net,train-net,net,sat,$(split)train))
$(eval $(call system,tandem_lda,train-lda,tied,sat,tandem))
$(eval $(call system,tandem_sat,train-sat,tied,tandem_lda,tandem))
$(eval $(call system,tandem,train-mpe,,tandem_sat,tandem))
$(eval $(call system,hybrid,train-net,hybrid,sat,$(split)train))

candidates := sat mmi mpe net tandem_sat tandem hybrid
$W/best/final.mdl: $(foreach name,$(candidates),$W/$(name)/dev.untuned.hyp) $(TEXTS)/dev/text
	$(seqkit) hmm combine --hyp $w/best/dev.hyp $(texts)/dev/text \
	  $(foreach name,$(candidates),$w/$(name)/final.mdl $w/$(name)/dev.lat) $w/best/final.mdl
$(eval $(call testing,best))

$(foreach name,$(parts) mono tied net hybrid split search weights,$(eval $(call note,$(name))))
