name: unity
description: The core pack for Unity projects, with C# rules, compile and analyzer gates, and a playthrough
packs: {core: core}
