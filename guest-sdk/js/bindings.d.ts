// The modules that the component's engine provides. `interfaces.js` gives them their types.
declare module "runyard:sandbox/*";
