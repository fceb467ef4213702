from evalhub.site.cli import main

main()
