"""The intermediate-state, or multiplicative-mixture, HMM of Henter and Kleijn."""
