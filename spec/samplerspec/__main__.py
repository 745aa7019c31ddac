from samplerspec.cli import main

raise SystemExit(main())
