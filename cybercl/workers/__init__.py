"""Where jobs run: in processes of their own, on a cluster, or under a debugger."""
