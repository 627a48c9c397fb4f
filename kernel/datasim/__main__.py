from datasim.cli.main import main

main()
