name: team
description: The roles of `harnessc team`, which are a Lead, a Researcher and an Engineer
