from seqkit.cli.main import run

run()
