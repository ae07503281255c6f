// The modules that the component's engine provides. `index.js` gives them their types.
declare module "runyard:sandbox/*";
