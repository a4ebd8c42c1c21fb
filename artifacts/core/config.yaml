name: core
description: A way of working in tracks, with a workflow sized to the change, its skills and a read-only reviewer
