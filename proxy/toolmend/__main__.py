from toolmend.cli import main

main()
