from kgalign.cli import main

main(prog_name="kgalign")
