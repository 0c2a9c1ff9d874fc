import os

# These need root and large downloads, so only `make test-deploy` runs them.
collect_ignore = [] if os.environ.get("TEST_DEPLOY") else ["test_image.py", "test_kubernetes.py", "test_compose.py"]
