from poselab.cli import main

raise SystemExit(main())
