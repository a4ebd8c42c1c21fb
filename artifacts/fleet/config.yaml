name: fleet
description: The agents and the workflow with which `harnessc fleet` takes an issue to a pull request
