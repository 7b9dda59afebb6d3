"""The methods: each is a short composition of stages."""
