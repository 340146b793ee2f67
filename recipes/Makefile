# The pipeline of asr.sh as file targets, for GNU make 3.81 and later.
#
#   make -f recipes/Makefile -j 4 CORPUS=corpus WORK=work               every system, trained and scored
#   make -f recipes/Makefile CORPUS=corpus WORK=work work/tri/final.mdl one file, and what it needs
#
# The options of asr.sh are variables: FEATURES, LAST, DECODE, MONO_UTTERANCES, MONO_GAUSSIANS, LEAVES, GAUSSIANS,
# LM_WEIGHT, WORD_PENALTY, BEAM, JOBS and CMD. Commands write their outputs whole, so a target that exists is sound.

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
ladder_mono := mono
ladder_tri := mono tri
ladder_lda := mono tri lda
ladder_sat := mono tri lda sat
$(if $(ladder_$(LAST)),,$(error LAST must be one of: $(ladder_sat)))
# Monophones are slow to search, and make must choose before it knows how large the corpus is.
DECODE ?= $(or $(filter-out mono,$(ladder_$(LAST))),mono)
$(if $(filter-out $(ladder_sat),$(DECODE)),$(error DECODE must be among: $(ladder_sat)))
parts := train test $(if $(call exists,$(corpus)/dev/wav.scp),dev)
weights := $(strip $(call option,--lm-weight,LM_WEIGHT) $(call option,--word-penalty,WORD_PENALTY))
tuned := $(if $(weights),,$(call exists,$(corpus)/dev/text))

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

lm_name := $(firstword $(foreach name,lm.arpa lm.arpa.gz,$(if $(call exists,$(corpus)/$(name)),$(name))))
LM_TARGET := $(if $(lm_name),$C/$(lm_name),$W/lm.arpa.gz)
lm := $(if $(lm_name),$c/$(lm_name),$w/lm.arpa.gz)
$W/lm.arpa.gz: $C/train/text $C/lexicon.txt
	$(seqkit) lm train --order 3 --keys --vocab $c/lexicon.txt $c/train/text $w/lm.arpa.gz

note_mono := $(call option,--shortest,MONO_UTTERANCES) $(call option,--gaussians,MONO_GAUSSIANS)
note_tied := $(call option,--leaves,LEAVES) $(call option,--gaussians,GAUSSIANS)
search := $(call option,--beam,BEAM)
note_search := $(search) $(lm)
note_weights := $(weights) $(tuned)

# One system: its NAME, the VERB that trains it, the NOTE with that command's options, and the system BEFORE it.
define system
$$W/$1/final.mdl: $$W/data/train/text $$C/lexicon.txt $$W/.notes/$3 $(if $4,$$W/$4/final.mdl)
	$$(seqkit) hmm $2 $$(note_$3) $$(spread) $$w/data/train $$c/lexicon.txt $(if $4,$$w/$4/final.mdl) $$w/$1/final.mdl

$$W/$1/dev.untuned.hyp: $$W/$1/final.mdl $$(LM_TARGET) $$W/data/dev/feats.scp $$W/.notes/search
	$$(seqkit) decode $$(search) $$(spread) --lattices $$w/$1/dev.lat \
	  $$w/$1/final.mdl $$c/lexicon.txt $$(lm) $$w/data/dev $$w/$1/dev.untuned.hyp

$$W/$1/dev.hyp: $$W/$1/dev.untuned.hyp $$C/dev/text
	$$(seqkit) lattice best --tune $$c/dev/text --write-config $$w/$1/weights.conf $$w/$1/dev.lat $$w/$1/dev.hyp

$$W/$1/test.hyp: $$W/$1/final.mdl $$(LM_TARGET) $$W/data/test/feats.scp $$W/.notes/search $$W/.notes/weights \
    $(if $(tuned),$$W/$1/dev.hyp)
	$$(seqkit) decode $$(search) $(if $(tuned),--config $$w/$1/weights.conf,$$(weights)) $$(spread) \
	  --lattices $$w/$1/test.lat $$w/$1/final.mdl $$c/lexicon.txt $$(lm) $$w/data/test $$w/$1/test.hyp

$$W/$1/test.wer: $$W/$1/test.hyp $$C/test/text
	@$$(helpers) report=$$$$($$(seqkit) score wer $$c/test $$w/$1/test.hyp) && replace $$w/$1/test.wer "$$$$report"
	@sed -n '1s/^/$1: /p' $$w/$1/test.wer
endef
$(eval $(call system,mono,train-mono,mono))
$(eval $(call system,tri,train-tied,tied,mono))
$(eval $(call system,lda,train-lda,tied,tri))
$(eval $(call system,sat,train-sat,tied,lda))

$(foreach name,$(parts) mono tied search weights,$(eval $(call note,$(name))))
